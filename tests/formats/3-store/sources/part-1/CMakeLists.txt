cmake_minimum_required(VERSION 3.25)
project(part C)
add_library(part part.c)
install(TARGETS part)
