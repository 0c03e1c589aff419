// For pool.wgsl: add up the window.

#include pool

var<private> total = 0.0;

fn visit(value: f32, pixel: i32) { total += value; }
fn finish(i: u32) { outputs[i] = total; }
