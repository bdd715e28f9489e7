<mujoco>
  <include file="stage.xml"/>
  <worldbody>
    <flexcomp name="cube" type="grid" dim="3" count="4 4 4" spacing=".12 .12 .12" radius=".01" pos="0 0 .4" euler="30 20 0" rgba=".3 .6 .9 1">
      <contact selfcollide="none"/>
      <elasticity young="2e3" poisson=".2" damping=".002"/>
    </flexcomp>
  </worldbody>
</mujoco>
