"""`python -m shapeseek_app.cli`, for where the `shapeseek` script is not on the path."""

from shapeseek_app.cli import main

if __name__ == "__main__":
    main(prog_name="shapeseek")
