// For pool_gradient.wgsl: every value in a window gets its gradient.

#include pool_gradient

@group(0) @binding(1) var<storage, read_write> gradient: array<f32>;

fn owes(window: u32, pixel: i32) -> bool { return true; }
