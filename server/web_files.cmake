# Puts the console, its libraries and the JavaScript client in the program, as web_files() of web_files.h.
set(WEIR_JAVASCRIPT_DIR /usr/share/javascript CACHE PATH "Has codemirror/ (version 5) and chart.js/ (version 3)")

set(assembly "")
set(declarations "")
set(entries "")
set(inputs "")

macro(embed url file)
  if(NOT EXISTS ${file})
    message(FATAL_ERROR "The console needs ${file}: install libjs-codemirror and libjs-chart.js, or set WEIR_JAVASCRIPT_DIR")
  endif()
  string(MAKE_C_IDENTIFIER "weir${url}" name)
  string(APPEND assembly "${name}: .incbin \"${file}\"\n${name}_end:\n")
  string(APPEND declarations "extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${name}[], ${name}_end[];\n")
  string(APPEND entries "      {\"${url}\", {${name}, ${name}_end}},\n")
  list(APPEND inputs ${file})
endmacro()

set(web ${PROJECT_SOURCE_DIR}/client/web)
file(GLOB_RECURSE pages CONFIGURE_DEPENDS RELATIVE ${web} ${web}/*.html ${web}/*.css ${web}/*.js ${web}/*.svg)
foreach(page IN LISTS pages)
  embed(/web/${page} ${web}/${page})
endforeach()
embed(/js/weir.js ${PROJECT_SOURCE_DIR}/client/js/weir.js)
foreach(library IN ITEMS chart.js/chart.min.js codemirror/lib/codemirror.js codemirror/lib/codemirror.css
        codemirror/mode/sql/sql.js codemirror/addon/hint/show-hint.js codemirror/addon/hint/show-hint.css
        codemirror/addon/edit/matchbrackets.js codemirror/addon/display/placeholder.js)
  cmake_path(GET library FILENAME file_name)
  embed(/lib/${file_name} ${WEIR_JAVASCRIPT_DIR}/${library})
endforeach()

file(CONFIGURE OUTPUT embedded.cpp @ONLY CONTENT [[
#include "server/web_files.h"

asm(R"(.pushsection .rodata
@assembly@.popsection)");

@declarations@
std::span<const weir::WebFile> weir::web_files() {
  static const WebFile files[] = {
@entries@  };
  return files;
}
]])
target_sources(weir_server PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp)
set_source_files_properties(${CMAKE_CURRENT_BINARY_DIR}/embedded.cpp PROPERTIES OBJECT_DEPENDS "${inputs}")
