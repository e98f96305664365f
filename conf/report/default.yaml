font: DejaVu Sans
font_size: 9
scale: 1.0 # multiplies each figure's size
dpi: 150
names: {} # other spellings of labels in figures and on cards, as in +report.names={aa:a,iy:i}
shareable: false # true: leave out the corpus's audio, speakers' names and paths
