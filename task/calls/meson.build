library_sources += files('frontend.c', 'generator.c')
