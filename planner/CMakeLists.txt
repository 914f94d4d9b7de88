weir_library(weir_planner catalog plan shape rewrite bind flink)
target_link_libraries(weir_planner PUBLIC weir_parser)
