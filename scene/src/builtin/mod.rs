//! Scenes and assets that are generated, so that bitray needs no data files.

mod house;
mod model;
mod quadrotor;
mod robot_arm;
mod shapes;

pub use house::{House, house};
pub use quadrotor::quadrotor;
pub use robot_arm::robot_arm;
