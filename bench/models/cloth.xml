<mujoco>
  <include file="stage.xml"/>
  <worldbody>
    <flexcomp name="cloth" type="grid" dim="2" count="12 12 1" spacing=".07 .07 .07" radius=".005" pos="0 0 .6" rgba=".9 .5 .2 1">
      <pin id="11 143"/>
      <edge equality="true"/>
    </flexcomp>
  </worldbody>
</mujoco>
