<?xml version="1.0"?>
<robot name="arm">
  <material name="orange"><color rgba="0.9 0.3 0.05 1"/></material>
  <link name="base">
    <visual><origin xyz="0 0 0.05"/><geometry><cylinder radius="0.1" length="0.1"/></geometry><material name="orange"/></visual>
  </link>
  <link name="upper_arm">
    <visual><origin xyz="0 0 0.2"/><geometry><box size="0.06 0.06 0.4"/></geometry><material name="orange"/></visual>
  </link>
  <link name="forearm">
    <visual><origin xyz="0 0 0.15"/><geometry><box size="0.05 0.09 0.3"/></geometry><material name="orange"/></visual>
  </link>
  <link name="left_finger">
    <visual><origin xyz="0 0.005 0.03"/><geometry><box size="0.02 0.01 0.06"/></geometry><material name="orange"/></visual>
  </link>
  <link name="right_finger">
    <visual><origin xyz="0 -0.005 0.03"/><geometry><box size="0.02 0.01 0.06"/></geometry><material name="orange"/></visual>
  </link>
  <joint name="shoulder" type="revolute">
    <parent link="base"/><child link="upper_arm"/><origin xyz="0 0 0.1"/><axis xyz="0 1 0"/>
    <limit lower="-1.5" upper="1.5" effort="10" velocity="1"/>
  </joint>
  <joint name="elbow" type="revolute">
    <parent link="upper_arm"/><child link="forearm"/><origin xyz="0 0 0.4"/><axis xyz="0 1 0"/>
    <limit lower="-2.5" upper="2.5" effort="10" velocity="1"/>
  </joint>
  <joint name="left_grip" type="prismatic">
    <parent link="forearm"/><child link="left_finger"/><origin xyz="0 0 0.3"/><axis xyz="0 1 0"/>
    <limit lower="0" upper="0.035" effort="10" velocity="1"/>
  </joint>
  <joint name="right_grip" type="prismatic">
    <parent link="forearm"/><child link="right_finger"/><origin xyz="0 0 0.3"/><axis xyz="0 -1 0"/>
    <limit lower="0" upper="0.035" effort="10" velocity="1"/><mimic joint="left_grip"/>
  </joint>
</robot>
