//! A traced program has the value and the gradient of the expression's own code.
#![no_main]

#[path = "../../tests/trace/expression.rs"]
mod expression;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let expression = expression::Expression::new(bytes);
    expression.check::<f32>();
    expression.check::<f64>();
});
