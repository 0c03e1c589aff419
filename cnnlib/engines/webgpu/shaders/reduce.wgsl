// A reduction: LANES threads share each part of result i, and combine their totals as a tree.

const LANES = ${lanes}u;
var<workgroup> totals: array<$T, THREADS>;

fn value(i: u32, j: u32) -> $T {
    $body
    return $value;
}

fn combine(a: $T, b: $T) -> $T { return $combine; }

@compute @workgroup_size(THREADS)
fn main(@builtin(workgroup_id) id: vec3u, @builtin(local_invocation_index) thread: u32) {
    let place = workgroup_number(id) * (THREADS / LANES) + thread / LANES;
    let i = place % n.count;
    let part = place / n.count;
    let lane = thread % LANES;

    var total = $T($start);
    for (var j = part * LANES + lane; j < n.length && part < n.parts; j += n.parts * LANES) {
        total = combine(total, value(i, j));
    }
    for (var gap = LANES / 2; gap > 0; gap /= 2) {
        totals[thread] = total;
        workgroupBarrier();
        if lane < gap { total = combine(total, totals[thread + gap]); }
        workgroupBarrier();
    }
    if lane == 0 && part < n.parts { b0[place] = total; }
}
