// Everyday datapaths of 24 to 128 inputs, for benchmarks/datapaths.py.
module add12(input [11:0] a, b, output [12:0] y); assign y = a + b; endmodule
module add16(input [15:0] a, b, output [16:0] y); assign y = a + b; endmodule
module add32_carry_in(input [31:0] a, b, input c, output [32:0] y); assign y = a + b + c; endmodule
module carry64(input [63:0] a, b, output y); wire [64:0] s = a + b; assign y = s[64]; endmodule
module add_three(input [9:0] a, b, c, output [11:0] y); assign y = a + b + c; endmodule
module add_constant(input [31:0] a, output [31:0] y); assign y = a + 32'h9e3779b9; endmodule
module sub24(input [23:0] a, b, output [23:0] y, output borrow); assign {borrow, y} = a - b; endmodule
module sub_zero_flag(input [15:0] a, b, output [15:0] y, output z); assign y = a - b, z = y == 0; endmodule
module negate(input [31:0] a, output [31:0] y); assign y = -a; endmodule
module overflow(input [31:0] a, b, output v); wire [31:0] s = a + b; assign v = a[31] == b[31] && s[31] != a[31]; endmodule
module increment(input [47:0] a, output [47:0] y); assign y = a + 1; endmodule
module count_up_down(input [23:0] q, input up, enable, output [23:0] y); assign y = !enable ? q : up ? q + 1 : q - 1; endmodule
module count_load(input [15:0] q, d, input load, clear, output [15:0] y); assign y = clear ? 0 : load ? d : q + 1; endmodule
module less32(input [31:0] a, b, output y); assign y = a < b; endmodule
module less64(input [63:0] a, b, output y); assign y = a <= b; endmodule
module less_signed(input signed [31:0] a, b, output y); assign y = a < b; endmodule
module three_way(input [23:0] a, b, output lt, eq, gt); assign lt = a < b, eq = a == b, gt = a > b; endmodule
module below_constant(input [31:0] a, output y); assign y = a < 32'd3141592653; endmodule
module below_round(input [31:0] a, output y); assign y = a < 32'h80000005; endmodule
module above_constant64(input [63:0] a, output y); assign y = a > 64'h2545f4914f6cdd1d; endmodule
module above_signed(input signed [31:0] a, output y); assign y = a >= -32'sd1000000007; endmodule
module in_range(input [31:0] a, output y); assign y = a >= 32'd700000001 && a <= 32'd2900000013; endmodule
module between(input [15:0] a, low, high, output y); assign y = low <= a && a <= high; endmodule
module equal32(input [31:0] a, b, output y); assign y = a == b; endmodule
module unequal64(input [63:0] a, b, output y); assign y = a != b; endmodule
module masked_equal(input [15:0] a, b, mask, output y); assign y = (a & mask) == (b & mask); endmodule
module minimum(input [15:0] a, b, output [15:0] y); assign y = a < b ? a : b; endmodule
module maximum_signed(input signed [11:0] a, b, output [11:0] y); assign y = a > b ? a : b; endmodule
module absolute(input signed [23:0] a, output [23:0] y); assign y = a < 0 ? -a : a; endmodule
module saturating_add(input [15:0] a, b, output [15:0] y); wire [16:0] s = a + b; assign y = s[16] ? 16'hffff : s; endmodule
module saturating_sub(input [11:0] a, b, output [11:0] y); assign y = a > b ? a - b : 0; endmodule
module clamp(input [23:0] a, output [23:0] y); assign y = a > 24'd10000019 ? 24'd10000019 : a; endmodule
module shift_left(input [31:0] a, input [4:0] s, output [31:0] y); assign y = a << s; endmodule
module shift_arithmetic(input signed [23:0] a, input [4:0] s, output [23:0] y); assign y = a >>> s; endmodule
module rotate(input [31:0] a, input [4:0] s, output [31:0] y); wire [63:0] w = {a, a} >> s; assign y = w[31:0]; endmodule
module grant(input [31:0] r, output [31:0] y); assign y = r & -r; endmodule
module highest_set(input [63:0] r, output reg [5:0] y, output any);
  integer i;
  always @* begin y = 0; for (i = 0; i < 64; i = i + 1) if (r[i]) y = i; end
  assign any = |r;
endmodule
