weir_library(weir_planner . flink)
target_link_libraries(weir_planner PUBLIC weir_parser)
