subdir('ze')
