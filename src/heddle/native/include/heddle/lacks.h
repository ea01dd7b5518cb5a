// Marks a function whose call is a compile error that names the missing feature.
#pragma once

#if defined(__has_attribute)
#if __has_attribute(error)
#define HEDDLE_LACKS(feature) __attribute__((__error__("Heddle does not support " feature)))
#endif
#endif
#ifndef HEDDLE_LACKS
#define HEDDLE_LACKS(feature)
#endif
