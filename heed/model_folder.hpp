#pragma once

// Saving and loading a model of your own as a folder, with its config.

#include "heed.hpp"
#include "models/io/save_model.hpp"
