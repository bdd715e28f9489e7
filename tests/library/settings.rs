//! From a request to settings, and the bad settings that every interface must refuse in the same words.

use bitray::{
    Backend, Error, Fidelity, Integrator, Outputs, Renderer, RollingShutter, Scene, Setting, Settings,
    SettingsError, SettingsRequest, Spelling,
};
use serde_json::{Value, json};

fn read(spelling: Spelling, given: &Value) -> Result<SettingsRequest, String> {
    SettingsRequest::from_entries(spelling, given.as_object().unwrap())
}

fn resolve(given: Value) -> Settings {
    read(Spelling::SnakeCase, &given).unwrap().resolve().unwrap()
}

#[test]
fn bad_settings_give_the_shared_errors() {
    let cases: Vec<(SettingsRequest, String)> =
        serde_json::from_str(include_str!("../data/bad-settings.json")).unwrap();
    let scene = bitray::open(Backend::Oracle).unwrap().load(&Scene::default()).unwrap();
    for (request, message) in cases {
        let expected = message.replace(['{', '}'], "");
        assert_eq!(Spelling::SnakeCase.describe(&request.resolve().unwrap_err()), expected);

        // A plain struct has no `spp` or preset, and cannot tell a default from a choice.
        let is_default = request.fidelity == Some(Fidelity::Medium) || request.max_bounces == Some(8);
        if !(is_default || message.contains("{spp}") || message.contains("{preset}")) {
            assert_eq!(Renderer::new(&scene, request.over_defaults()).unwrap_err().to_string(), expected);
        }
    }
}

#[test]
fn a_plain_struct_refuses_what_differs_from_the_default_and_has_no_effect() {
    let whitted = Settings { integrator: Integrator::Whitted, ..Settings::default() };
    for (settings, expected) in [
        (Settings { samples: 4, ..whitted }, "the whitted integrator has no use for samples"),
        (Settings { samples: 4, ..Settings::default() }, "the direct integrator has no use for samples"),
        (
            Settings { max_bounces: 4, ..Settings::default() },
            "the direct integrator has no use for max_bounces",
        ),
        (Settings { probes: 4, ..whitted }, "probes has no effect without probe_distance or probe_hit"),
    ] {
        let error = Error::from(settings.validate().unwrap_err());
        assert!(matches!(error, Error::Settings(_)) && error.to_string().starts_with(expected), "{error}");
    }
    let needs_overlays =
        SettingsError::NeedsSetting { setting: Setting::SlotsPerOverlay, needed: Setting::Overlays };
    assert_eq!(whitted.require_effect(Setting::SlotsPerOverlay), Err(needs_overlays));
}

#[test]
fn spp_is_the_samples_in_a_pixel_for_both_tracers() {
    for integrator in ["whitted", "path"] {
        let settings = resolve(json!({ "integrator": integrator, "spp": 9 }));
        assert_eq!((settings.samples_per_pixel(), SettingsRequest::from(settings).spp), (9, Some(9)));
    }
}

#[test]
fn what_is_given_wins_over_a_preset() {
    let settings = resolve(json!({ "temporal": false, "upscale": 1, "preset": "realtime" }));
    assert_eq!(
        (settings.samples, settings.denoise, settings.temporal, settings.upscale),
        (1, true, false, 1)
    );
}

#[test]
fn turning_a_feature_off_is_never_refused() {
    let off = json!({
        "denoise": false, "temporal": false, "progressive": false, "transparent_background": false, "upscale": 1,
        "anti_aliasing": 1, "blur": 0, "probes": 0, "slots_per_overlay": 0, "near": 0, "bloom": 0,
        "tone_mapping": "clamp", "integrator": "direct", "outputs": [],
    });
    assert_eq!(resolve(off), Settings { outputs: Outputs::default(), ..Settings::default() });
}

#[test]
fn every_setting_is_written_under_its_name_and_read_back() {
    let settings = Settings {
        far: 9.0,
        clamp: 2.0,
        rolling_shutter: Some(RollingShutter::columns(3)),
        memory_budget: Some(1 << 40),
        ..resolve(json!({ "preset": "realtime" }))
    };
    let written = json!(SettingsRequest::from(settings));
    assert_eq!(read(Spelling::SnakeCase, &written).unwrap().over_defaults(), settings);
    assert_eq!(written.as_object().unwrap().len() + ["preset"].len(), Setting::ALL.len());
}

#[test]
fn a_value_of_the_wrong_kind_is_named() {
    for (given, expected) in [
        (
            json!({ "max_bounces": 1 }),
            r#"there is no setting named "max_bounces"; the choices are: width height"#,
        ),
        (json!({ "maxBounces": -1 }), "maxBounces is -1, but must be a whole number from 0 to 2^32 - 1"),
        (json!({ "width": "8" }), r#"width is "8", but must be a whole number"#),
        (json!({ "width": null }), "width is null, but must be a whole number"),
        (json!({ "far": true }), "far is true, but must be a number"),
        (json!({ "denoise": "false" }), r#"denoise is "false", but must be a boolean"#),
        (json!({ "outputs": "rgb" }), r#"outputs is "rgb", but must be a list"#),
        (json!({ "outputs": ["dept"] }), r#"outputs is ["dept"]: unknown output; the choices are: rgb"#),
        (
            json!({ "toneMapping": "x" }),
            r#"toneMapping is "x": unknown tone mapping; the choices are: clamp"#,
        ),
        (
            json!({ "rollingShutter": { "lines": "rows" } }),
            r#"rollingShutter is {"lines":"rows"}: missing field"#,
        ),
    ] {
        let message = read(Spelling::CamelCase, &given).unwrap_err();
        assert!(message.to_lowercase().starts_with(&expected.to_lowercase()), "{message}");
    }
}
