# 250 MHz, in nanoseconds. The logic around the core may use a quarter of a cycle on each side.
set period 4.0
create_clock -name clk -period $period [get_ports clk]
set_clock_uncertainty 0.1 [get_clocks clk]
set_input_delay -clock clk [expr $period / 4] [get_ports {rst b_valid ac_valid d_ready a[*] b[*] c[*]}]
set_output_delay -clock clk [expr $period / 4] [all_outputs]
