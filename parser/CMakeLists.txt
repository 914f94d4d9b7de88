weir_library(weir_value value)
target_link_libraries(weir_value PUBLIC fmt::fmt PRIVATE absl::time Boost::headers FastFloat::fast_float)

weir_library(weir_parser .)
target_link_libraries(weir_parser PUBLIC weir_value PRIVATE taocpp::pegtl)
