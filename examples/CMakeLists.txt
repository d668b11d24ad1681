# SPDX-License-Identifier: BSD-3-Clause

# Builds examples against an installation. -DSTATIC=ON links the archives.
cmake_minimum_required(VERSION 3.16)
project(mlx5sig-examples C)
option(STATIC "Link the archives" OFF)

find_package(PkgConfig REQUIRED)
pkg_check_modules(MLX5SIG REQUIRED IMPORTED_TARGET libmlx5sig)
pkg_check_modules(PRM REQUIRED IMPORTED_TARGET libmlx5sig-prm)
pkg_check_modules(VERBS REQUIRED IMPORTED_TARGET libmlx5 libibverbs)

foreach(name deflate_text gcm_message protect_blocks separate_fields)
  add_executable(${name} ${name}.c)
  target_compile_definitions(${name} PRIVATE ALLOW_EXPERIMENTAL_API)
  # An imported target is always the shared library.
  if(STATIC)
    target_compile_options(${name} PRIVATE ${MLX5SIG_STATIC_CFLAGS})
    target_link_libraries(${name} ${MLX5SIG_STATIC_LDFLAGS})
  else()
    target_link_libraries(${name} PkgConfig::MLX5SIG)
  endif()
endforeach()

add_executable(post_wqes post_wqes.c)
if(STATIC)
  target_compile_options(post_wqes PRIVATE ${PRM_STATIC_CFLAGS})
  target_link_libraries(post_wqes -Wl,-Bstatic ${PRM_STATIC_LDFLAGS} -Wl,-Bdynamic PkgConfig::VERBS)
else()
  target_link_libraries(post_wqes PkgConfig::PRM PkgConfig::VERBS)
endif()
