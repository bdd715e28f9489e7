<?xml version="1.0"?>
<robot name="A &amp; B">
  <link name="tip"><visual><geometry><sphere radius="0.5"/></geometry><material name="blue"/></visual></link>
  <joint name="tip" type="prismatic"><parent link="finger"/><child link="tip"/><mimic joint="slide" multiplier="-3" offset="1"/></joint>
  <link name="base">
    <visual><geometry><box size="2 4 6"/></geometry><material name="blue"/></visual>
    <visual><origin xyz="0 0 10"/><geometry><cylinder radius="1" length="2"/></geometry><material><color rgba="1 0 0 0.5"/></material></visual>
    <collision><geometry><box size="1 1 1"/></geometry></collision>
  </link>
  <link name="palm"/><link name="finger"/><link name="wheel"/><link name="tag"/>
  <joint name="turn" type="revolute"><parent link="base"/><child link="palm"/><axis xyz="0 0 2"/><limit lower="-1" upper="2"/></joint>
  <joint name="spin" type="continuous"><parent link="base"/><child link="wheel"/><limit effort="1" velocity="1"/></joint>
  <joint name="glue" type="fixed"><parent link="wheel"/><child link="tag"/><axis xyz="0 0 0"/></joint>
  <joint name="slide" type="prismatic"><parent link="palm"/><child link="finger"/><axis xyz="0 2 0"/><mimic joint="turn" multiplier="2" offset="0.5"/></joint>
  <material name="blue"><color rgba="0 0 1 1"/></material>
  <gazebo reference="base"><material>Gazebo/Red</material></gazebo>
</robot>
