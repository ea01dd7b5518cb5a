// Texture fetches.
#pragma once
