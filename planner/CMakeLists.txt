weir_library(weir_planner .)
target_link_libraries(weir_planner PUBLIC weir_parser)
