//! The numbering of instances.

use bitray_core::ids::{IdLayout, MISS, Source};

#[test]
fn ids_count_the_scene_and_then_each_overlays_slots() {
    let ids = IdLayout { scene_instances: 5, slots_per_overlay: 3 };
    let slots = (0..4).flat_map(|overlay| (0..3).map(move |slot| Source::Overlay { overlay, slot }));
    for (source, id) in (0..5).map(Source::Scene).chain(slots).zip(0..) {
        assert_eq!(ids.source(id), source);
        if let Source::Overlay { overlay, slot } = source {
            assert_eq!(ids.slot_id(overlay, slot), id);
        }
    }
    assert_eq!((MISS, ids.source(MISS)), (0xFFFF_FFFF, Source::Miss));
    assert_eq!(IdLayout { slots_per_overlay: 0, ..ids }.source(5), Source::Miss);
}
