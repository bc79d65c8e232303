#pragma once

#define GREETING "Hello"
