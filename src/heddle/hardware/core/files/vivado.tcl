# For an Alveo U55C: vivado -mode batch -source vivado.tcl
# Vivado has never run this. The core has too many ports for pins, so it is built out of context.
read_verilog -sv {dot_unit.sv matrix_core.sv}
read_xdc -mode out_of_context matrix_core.sdc
synth_design -top matrix_core -part xcu55c-fsvh2892-2L-e -mode out_of_context
opt_design
place_design
route_design
report_utilization -file utilization.rpt
report_timing_summary -file timing.rpt
write_checkpoint -force matrix_core.dcp
