use hessia_infer::{FitResult, Parameter};
use hessia_kernel::Error;

use crate::toy::{INF, Toy, bounded, free};

fn example() -> FitResult {
    let fixed = Parameter::new("c", 0.1, (-INF, INF), true).unwrap();
    let parameters = [free("<mass>", 0.0), bounded("n", 1.0, 0.0, INF), fixed];
    let mut result =
        Toy::new(parameters, |[m, n, _]| ((m - 3.686_12) / 0.0123).squared() * 0.5 + n).valid_fit();
    result.attach_interval("n", 0.6827, (0.0, INF));
    result
}

#[test]
fn the_table_rounds_values_to_their_errors() {
    let text = example().to_string();
    assert!(text.contains("3.686  0.012") && text.contains("at its lower limit"), "{text}");
    let html = example().to_html();
    assert!(html.contains("&lt;mass&gt;") && !html.contains("<mass>"));
}

#[test]
fn files_restore_every_bit() {
    let path = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"))
        .join(format!("result-{}.json", std::process::id()));
    for result in [example(), Toy::new([free("a", -1.0)], |[a]| a.ln()).fit()] {
        result.save(&path).unwrap();
        assert_eq!(format!("{:?}", FitResult::load(&path).unwrap()), format!("{result:?}"));
    }
    std::fs::remove_file(path).unwrap();
}

#[test]
fn other_files_are_refused() {
    let json = example().to_json();
    let newer = json.replace("\"version\": 1", "\"version\": 2");
    assert!(FitResult::from_json(&newer).unwrap_err().to_string().contains("Upgrade"));
    for text in ["", "[]", &json[..100], &json.replace("\"errors\"", "\"other\"")] {
        assert!(matches!(FitResult::from_json(text), Err(Error::Data(_))));
    }
}
