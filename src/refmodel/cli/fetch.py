import click

from refmodel.cli import options as shared
from refmodel.cli.output import say, show


@click.command("fetch")
@click.argument("dataset", type=shared.choice("cmapss"))
@shared.output("The folder for the files.  [default: refmodel's cache]", required=False)
@click.option("--from", "source", metavar="ZIP|FOLDER|URL", help="Take the data from here, rather than from NASA.")
def command(dataset: str, output: str | None, source: str | None) -> None:
    """Get NASA's C-MAPSS data, and print its folder."""
    from refmodel.data.io import cmapss

    show(str(cmapss.fetch(output, source)))
    say(cmapss.CREDIT)
