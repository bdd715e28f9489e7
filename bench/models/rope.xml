<mujoco>
  <include file="stage.xml"/>
  <worldbody>
    <flexcomp name="rope" type="grid" dim="1" count="20 1 1" spacing=".05 .05 .05" radius=".02" pos="0 0 .7" rgba=".8 .7 .3 1">
      <pin id="0"/>
      <edge equality="true"/>
    </flexcomp>
  </worldbody>
</mujoco>
