# Puts files in the program: embed() each under a name, and then offer_embedded() them as a function that a header declares.
macro(embed url file)
  string(MAKE_C_IDENTIFIER "weir${url}" name)
  string(APPEND assembly "${name}: .incbin \"${file}\"\n${name}_end:\n")
  string(APPEND declarations "extern \"C\" [[gnu::visibility(\"hidden\")]] const char ${name}[], ${name}_end[];\n")
  string(APPEND entries "      {\"${url}\", {${name}, ${name}_end}},\n")
  list(APPEND inputs ${file})
endmacro()

function(offer_embedded target function header)
  file(CONFIGURE OUTPUT embedded_${function}.cpp @ONLY CONTENT [[
#include "@header@"

asm(R"(.pushsection .rodata
@assembly@.popsection)");

@declarations@
std::span<const weir::WebFile> weir::@function@() {
  static const WebFile files[] = {
@entries@  };
  return files;
}
]])
  set(source ${CMAKE_CURRENT_BINARY_DIR}/embedded_${function}.cpp)
  target_sources(${target} PRIVATE ${source})
  set_source_files_properties(${source} PROPERTIES OBJECT_DEPENDS "${inputs}")
  foreach(variable IN ITEMS assembly declarations entries inputs)
    unset(${variable} PARENT_SCOPE)
  endforeach()
endfunction()
