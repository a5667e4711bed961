#ifndef GPUPLUG_STD_SYS_TYPES_H
#define GPUPLUG_STD_SYS_TYPES_H

typedef unsigned char u_char;
typedef unsigned short ushort, u_short;
typedef unsigned int uint, u_int;
typedef unsigned long ulong, u_long;
typedef long ssize_t;
typedef signed char int8_t;
typedef short int16_t;
typedef int int32_t;
#ifdef GPUPLUG_LONG_LONG
typedef long long int64_t;
#else
typedef long int64_t;
#endif

#endif
