/* The release number of both programs. */
#pragma once

#define LAPWING_VERSION "0.2.0"
