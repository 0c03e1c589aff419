// One buffer of a generated shader, and the two ways that a formula reads it.
@group(0) @binding($slot) var<storage, $access> b$slot: array<$T>;

fn b${slot}_at(i: u32) -> $T { return $read; }

fn b${slot}_sum(first: u32, stride: u32, parts: u32) -> $T {
    var total = $T(0);
    for (var part = 0u; part < parts; part++) { total += b$slot[first + part * stride]; }
    return total;
}
