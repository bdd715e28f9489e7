//! Xacro.

use crate::stl;
use crate::support::Folder;
use bitray_scene::{Loader, Source, scene_from_bytes};

const ROBOT: &str = r#"<robot name="arm" xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:arg name="length" default="2"/>
  <xacro:property name="length" value="$(arg length)"/>
  <xacro:include filename="$(find parts)/bar.xacro"/>
  <xacro:bar name="base" length="${2 * length}"/>
</robot>"#;

const BAR: &str = r#"<robot xmlns:xacro="http://www.ros.org/wiki/xacro">
  <xacro:macro name="bar" params="name length">
    <link name="${name}_link">
      <visual><geometry><box size="${length} 1 ${2 * cos(0)}"/></geometry></visual>
      <xacro:if value="${length > 10}">
        <visual><geometry><mesh filename="file://$(find parts)/a.stl"/></geometry></visual>
      </xacro:if>
    </link>
  </xacro:macro>
</robot>"#;

#[test]
fn macros_includes_and_arguments_are_expanded() {
    let folder = Folder::new();
    folder.write("parts/bar.xacro", BAR);
    folder.write("parts/a.stl", stl::TEXT);
    let scene = folder.scene("arm/a.urdf.xacro", ROBOT);
    assert_eq!(scene.instances[0].name, "base_link");
    assert_eq!(scene.bounds(), Some([[-2.0, -0.5, -1.0], [2.0, 0.5, 1.0]]));
    let long =
        Loader::default().xacro_argument("length", "6").scene(Source::Path(&folder.path("arm/a.urdf.xacro")));
    assert_eq!(long.unwrap().value.triangle_count(), 13);
}

#[test]
fn only_a_file_that_is_named_xacro_reads_others() {
    let folder = Folder::new();
    folder.write("parts/bar.xacro", BAR);
    folder.assert_refused("a.urdf", ROBOT, "ends in .xacro");
    let whole = BAR.replace("</robot>", r#"<xacro:bar name="base" length="3"/></robot>"#);
    assert_eq!(folder.scene("a.urdf", whole).instances[0].name, "base_link");
}

#[test]
fn variables_come_from_the_arguments_and_never_from_the_environment() {
    let folder = Folder::new();
    let robot =
        |name: &str| BAR.replace("</robot>", &format!(r#"<xacro:bar name="{name}" length="3"/></robot>"#));
    assert_eq!(folder.scene("a.xacro", robot("$(optenv BITRAY_UNSET left)")).instances[0].name, "left_link");
    for name in ["$(env PATH)", "$(optenv PATH left)"] {
        folder.assert_refused("a.xacro", robot(name), "reads the variable PATH");
        let given =
            Loader::default().xacro_argument("PATH", "right").scene(Source::Path(&folder.path("a.xacro")));
        assert_eq!(given.unwrap().value.instances[0].name, "right_link");
    }
}

#[test]
fn faults_are_named() {
    let folder = Folder::new();
    folder.assert_refused("a.xacro", ROBOT, "give the folder of parts");
    folder.write("parts/bar.xacro", BAR);
    folder.assert_refused("a.xacro", ROBOT.replace("2 * length", "2 * width"), "width");
    folder.assert_refused("a.xacro", ROBOT.replace("xacro:bar", "xacro:rod"), "rod");
    assert!(scene_from_bytes(ROBOT.as_bytes()).unwrap_err().to_string().contains("load it by its path"));
}
