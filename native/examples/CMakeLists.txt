# Builds the examples with arm-none-eabi-gcc:
#
#     cmake -S examples -B build [-DBOARD=stm32f407] [-DFPU=ON] [-DBOOT_KEY=boot_key.c]
cmake_minimum_required(VERSION 3.16...3.25)
get_filename_component(root "${CMAKE_CURRENT_SOURCE_DIR}" DIRECTORY)

set(BOARD mps2-an386 CACHE STRING "A linker script in harness/boards/, without .ld")
set(BOOT_KEY "" CACHE FILEPATH "What `ed25519m4 table --public-key KEY --name boot_key` wrote")
option(FPU "Use the hard-float ABI, which a profile with FPU registers needs")
set(CMAKE_TOOLCHAIN_FILE "${root}/cmake/arm-none-eabi.cmake" CACHE FILEPATH "")
set(CMAKE_BUILD_TYPE RelWithDebInfo CACHE STRING "RelWithDebInfo is -O2, and MinSizeRel is -Os")
project(ed25519m4_examples LANGUAGES C ASM)

set(memory "${root}/harness/boards/${BOARD}.ld")
if(NOT EXISTS "${memory}")
    message(FATAL_ERROR "There is no board ${BOARD}: ${memory} is missing")
endif()

set(cpu cortex-m4)
set(fpu fpv4-sp-d16)
if(BOARD STREQUAL mps2-an500)
    set(cpu cortex-m7)
    set(fpu fpv5-sp-d16)
elseif(BOARD STREQUAL mps2-an505)
    set(cpu cortex-m33)
    set(fpu fpv5-sp-d16)
elseif(BOARD STREQUAL mps3-an547)
    set(cpu cortex-m55)
    set(fpu fpv5-d16)
endif()
set(core -mcpu=${cpu} -mthumb)
if(FPU)
    list(APPEND core -mfloat-abi=hard -mfpu=${fpu})
endif()
add_compile_options(${core} -ffreestanding -ffunction-sections -fdata-sections)
add_link_options(${core} -nostdlib -Wl,--gc-sections)

add_subdirectory("${root}" ed25519m4)

add_library(board OBJECT
    "${root}/harness/startup.c" "${root}/harness/semihosting.c" "${root}/harness/memory.S")
target_include_directories(board PUBLIC "${root}/harness")

# Writes NAME.elf, and NAME.bin for a flash programmer or for imgtool.
function(add_example name)
    add_executable(${name} ${name}.c ${ARGN})
    set_target_properties(${name} PROPERTIES SUFFIX .elf)
    target_link_libraries(${name} PRIVATE board ed25519m4::ed25519m4)
    target_link_options(${name} PRIVATE "-T${memory}")
    if(name STREQUAL boot_loader)
        target_link_options(${name} PRIVATE "-T${root}/examples/boot_loader.ld")
    endif()
    target_link_options(${name} PRIVATE "-T${root}/harness/sections.ld")
    add_custom_command(TARGET ${name} POST_BUILD
        COMMAND "${CMAKE_OBJCOPY}" -O binary $<TARGET_FILE:${name}> ${name}.bin VERBATIM)
endfunction()

add_example(benchmark self_test.c known_answers.c)
add_example(interrupts self_test.c known_answers.c)
add_example(frost)

if(BOOT_KEY)
    # The slot is the second 128 KiB of flash, which is one sector of an STM32F4. The header's size
    # keeps the application's vector table aligned.
    set(slot_offset 0x20000)
    set(header_size 0x400)
    add_example(boot_loader "${BOOT_KEY}")
    target_compile_definitions(boot_loader PRIVATE
        SLOT_OFFSET=${slot_offset} SLOT_SIZE=0x20000 HEADER_SIZE=${header_size})
    target_link_options(boot_loader BEFORE PRIVATE "LINKER:--defsym=slot_offset=${slot_offset}")
    add_example(application)
    target_link_options(application BEFORE PRIVATE
        "LINKER:--defsym=board_image_offset=${slot_offset}+${header_size}")
endif()
