<mujoco>
  <statistic extent="2" center="0 0 .4"/>
  <asset>
    <texture type="skybox" builtin="gradient" rgb1=".4 .6 .8" rgb2="0 0 0" width="64" height="384"/>
    <texture name="tiles" type="2d" builtin="checker" rgb1=".7 .7 .7" rgb2=".3 .35 .4" width="128" height="128"/>
    <material name="floor" texture="tiles" texrepeat="2 2" texuniform="true"/>
  </asset>
  <worldbody>
    <light pos=".5 -.5 3" dir="-.15 .15 -1"/>
    <camera name="front" pos="0 -1.2 1.2" xyaxes="1 0 0 0 .6 1"/>
    <geom type="plane" size="0 0 .1" material="floor"/>
  </worldbody>
</mujoco>
