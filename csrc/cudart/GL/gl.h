// All that NVIDIA's header for OpenGL needs of OpenGL's own, which the build must not depend on.
#pragma once

#define GL_VERSION 0x1F02
#define GLuint unsigned int
#define GLenum unsigned int
