# Defines ed25519m4::ed25519m4, ed25519m4::mcuboot and ed25519m4::sodium. They take the CPU and the
# optimization level from the project that adds them.
cmake_minimum_required(VERSION 3.16...3.25)
project(ed25519m4 LANGUAGES C)

include(cmake/sources.cmake)
add_library(ed25519m4 STATIC ${ED25519M4_C_SOURCES} ${ED25519M4_ASSEMBLY_SOURCES})
add_library(ed25519m4::ed25519m4 ALIAS ed25519m4)
target_include_directories(ed25519m4 PUBLIC include)
target_compile_features(ed25519m4 PRIVATE c_std_99)
target_compile_options(ed25519m4 PRIVATE -ffunction-sections -fdata-sections)
# GCC's link-time optimizer keeps all that assembly names. These let the linker then drop it.
target_link_options(ed25519m4 INTERFACE
    "$<$<C_COMPILER_ID:GNU>:-ffunction-sections;-fdata-sections>")

# Both languages choose their kernels from the CPU's flags, so they must see the same ones. That is
# certain if the C compiler, with the C flags, also reads the assembly.
set_source_files_properties(${ED25519M4_ASSEMBLY_SOURCES}
    PROPERTIES LANGUAGE C COMPILE_OPTIONS "-xassembler-with-cpp")

# No macro tells the preprocessor about these flags, so this does: see thumb2.h.
string(TOUPPER "${CMAKE_BUILD_TYPE}" build_type)
separate_arguments(flags NATIVE_COMMAND "${CMAKE_C_FLAGS} ${CMAKE_C_FLAGS_${build_type}}")
foreach(flag -ffixed-r9 -msingle-pic-base)
    target_compile_definitions(ed25519m4 PRIVATE
        "$<$<IN_LIST:${flag},$<TARGET_PROPERTY:COMPILE_OPTIONS>>:ED25519M4_R9_RESERVED>")
    if(flag IN_LIST flags)
        target_compile_definitions(ed25519m4 PRIVATE ED25519M4_R9_RESERVED)
    endif()
endforeach()

# The port is compiled in the target that links it, so that it sees MCUboot's configuration. The
# linker must take it too, even from an archive: MCUboot's own code then loses or clashes, and never
# wins in silence. As a link option, the -u would not always pass through a static library.
add_library(ed25519m4_mcuboot INTERFACE)
add_library(ed25519m4::mcuboot ALIAS ed25519m4_mcuboot)
target_sources(ed25519m4_mcuboot INTERFACE
    "${ED25519M4_ROOT}/ports/mcuboot/ed25519m4_mcuboot.c")
target_include_directories(ed25519m4_mcuboot INTERFACE ports/mcuboot)
target_link_libraries(ed25519m4_mcuboot INTERFACE ed25519m4 -ued25519m4_mcuboot_port)

add_library(ed25519m4_sodium STATIC EXCLUDE_FROM_ALL ports/sodium/ed25519m4_sodium.c)
add_library(ed25519m4::sodium ALIAS ed25519m4_sodium)
target_include_directories(ed25519m4_sodium PUBLIC ports/sodium)
target_compile_options(ed25519m4_sodium PRIVATE -ffunction-sections)
target_link_libraries(ed25519m4_sodium PUBLIC ed25519m4)
