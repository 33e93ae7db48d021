import { acceptDrops } from "./drop.js";
import { drawFigures } from "./figures.js";
import { follow } from "./follow.js";
import { sendToApi } from "./forms.js";

document.querySelectorAll("form[data-api]").forEach(sendToApi);
document.querySelectorAll(".drop").forEach(acceptDrops);
document.querySelectorAll("[data-follow]").forEach(follow);
drawFigures([...document.querySelectorAll("figure.plot")]);
