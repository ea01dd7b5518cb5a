# With a cell library of your own: CELLS=library.db dc_shell -f design_compiler.tcl
# Design Compiler has never run this.
set target_library [list $env(CELLS)]
set link_library [concat * $target_library]
analyze -format sverilog {dot_unit.sv matrix_core.sv}
elaborate matrix_core
link
source matrix_core.sdc
compile_ultra -gate_clock
report_area > area.rpt
report_timing > timing.rpt
write -format verilog -hierarchy -output netlist.v
exit
