// For pool_gradient.wgsl: only a window's largest value gets its gradient.

#include pool_gradient

@group(0) @binding(1) var<storage, read> argmax: array<i32>;
@group(0) @binding(2) var<storage, read_write> gradient: array<f32>;

fn owes(window: u32, pixel: i32) -> bool { return argmax[window] == pixel; }
