// For product.wgsl: the weight's gradient (filters × cells) = the outputs' gradient
// (filters × positions) times im2col, transposed.

#include im2col

const LEFT_ALONG_DEPTH = true;
const RIGHT_ALONG_DEPTH = true;

fn left_at(matrix: u32, row: u32, position: u32) -> f32 { return left[output_place(row, position)]; }
fn right_at(matrix: u32, position: u32, cell: u32) -> f32 { return im2col(cell, position); }
fn place_of(row: u32, cell: u32) -> u32 { return row * n.columns + cell; }
