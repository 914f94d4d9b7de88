weir_library(weir_planner catalog plan shape rewrite bind flink postgres)
target_link_libraries(weir_planner PUBLIC weir_parser)
