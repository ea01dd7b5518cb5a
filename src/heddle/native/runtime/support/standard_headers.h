// Precompiled once for a build of the runtime. Each file still includes what it uses.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <algorithm>
#include <atomic>
#include <list>
#include <map>
#include <memory>
#include <vector>
