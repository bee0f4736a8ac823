if(NOT CONFIG_ED25519M4)
    return()
endif()

include(${CMAKE_CURRENT_LIST_DIR}/../cmake/sources.cmake)
zephyr_library_named(ed25519m4)
zephyr_include_directories(${ED25519M4_ROOT}/include)
zephyr_library_sources(${ED25519M4_C_SOURCES} ${ED25519M4_ASSEMBLY_SOURCES})
if(CONFIG_LTO) # see ../CMakeLists.txt
    zephyr_ld_options(-ffunction-sections -fdata-sections)
endif()

if(CONFIG_ED25519M4_MCUBOOT)
    # The application is MCUboot's boot/zephyr. The port needs MCUboot's headers, and up to MCUboot
    # 2.3 only the target `app` sees them all.
    target_sources(app PRIVATE ${ED25519M4_ROOT}/ports/mcuboot/ed25519m4_mcuboot.c)
    set(replaced ext/fiat/src/curve25519.c boot/bootutil/src/ed25519_psa.c)
    if(CONFIG_BOOT_USE_TINYCRYPT)
        target_sources(app PRIVATE ${ED25519M4_ROOT}/ports/mcuboot/ed25519m4_tinycrypt_sha512.c)
        list(APPEND replaced ext/tinycrypt-sha512/lib/source/sha512.c)
    endif()

    # MCUboot adds these files later, with no option to leave them out: to `app` up to 2.3, and to
    # `zephyr` from 2.4. A source that is marked as a header is not compiled. Should MCUboot move
    # one, the link fails on the two definitions, since Zephyr links whole archives.
    get_filename_component(mcuboot "${APPLICATION_SOURCE_DIR}/../.." ABSOLUTE)
    list(TRANSFORM replaced PREPEND "${mcuboot}/")
    set_source_files_properties(${replaced}
        TARGET_DIRECTORY app zephyr PROPERTIES HEADER_FILE_ONLY ON)
endif()

include(${CMAKE_CURRENT_LIST_DIR}/options.cmake)
