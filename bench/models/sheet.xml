<mujoco>
  <include file="stage.xml"/>
  <worldbody>
    <!-- moving_worlds.py places the points itself, so the physics needs no room for their joints. -->
    <flexcomp name="sheet" type="grid" dim="2" count="64 64 1" spacing=".015 .015 .015" radius=".002" pos="0 0 .5" rgba=".9 .5 .2 1">
      <pin range="1 4095"/>
      <edge damping=".1"/>
      <contact contype="0" conaffinity="0" selfcollide="none"/>
    </flexcomp>
  </worldbody>
</mujoco>
