// For pool.wgsl: keep the largest value, or NaN, and its place. In a tie the first stays.

#include pool

@group(0) @binding(2) var<storage, read_write> argmax: array<i32>;

var<private> largest = 0.0;
var<private> place = -1;

fn visit(value: f32, pixel: i32) {
    if place < 0 || (!is_nan(largest) && (is_nan(value) || value > largest)) {
        largest = value;
        place = pixel;
    }
}

fn finish(i: u32) {
    outputs[i] = largest;
    argmax[i] = place;
}
