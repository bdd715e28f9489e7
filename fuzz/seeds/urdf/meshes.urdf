<robot name="meshes" version="1.1"><!-- each kind of file -->
  <link name="a">
    <visual><origin rpy="0 1 2"/><geometry><mesh filename="a.stl" scale="-1 2 3"/></geometry></visual>
    <visual><origin quat_xyzw="0 0 1 1"/><geometry><mesh filename="file://a.dae"/></geometry></visual>
    <visual><geometry><mesh filename="a.gltf"/></geometry><material name="m"><texture filename="a.png"/></material></visual>
    <visual><geometry><mesh filename="a%2Eply"/></geometry></visual>
    <visual><geometry><capsule radius="1" length="2"/></geometry></visual>
  </link>
</robot>
