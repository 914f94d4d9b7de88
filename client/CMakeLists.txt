weir_library(weir_client .)
target_link_libraries(weir_client PRIVATE Boost::headers Threads::Threads)
