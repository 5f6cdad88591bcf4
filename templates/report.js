// A card is open while the address names it. This keeps the keyboard's place as one opens and closes.

const openCard = () => document.querySelector(".card:target");
let opener = null;

addEventListener("click", ({ target }) => {
  if (!openCard()) opener = target.closest("a");
});

function follow() {
  const card = openCard();
  if (card && opener?.hash !== location.hash) opener = document.querySelector(`a[href="#${card.id}"]`);
  if (card) card.querySelector(".close").focus({ preventScroll: true });
  else if (opener?.hash !== location.hash) opener?.focus({ preventScroll: true });
  if (!card) opener = null;
}

addEventListener("hashchange", follow);
addEventListener("load", follow);

addEventListener("keydown", (event) => {
  const card = openCard();
  if (card && event.key === "Escape") card.querySelector(".close").click();
  if (!card || event.key !== "Tab") return;
  // The page behind the card is out of sight.
  const links = [...card.querySelectorAll(".sheet a")];
  const next = links.indexOf(document.activeElement) + (event.shiftKey ? -1 : 1);
  links.at(next % links.length).focus();
  event.preventDefault();
});
