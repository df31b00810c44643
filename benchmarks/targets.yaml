# The dataset settings for well-known public tables, by file name. In any other file, the target is
# the last column.
ames: {target: SalePrice}
california_housing: {target: median_house_value}
diamonds: {target: price}
letter: {target: letter}
penguins: {target: species}
titanic: {target: Survived}
wine_quality_white: {target: quality, task: classification}
