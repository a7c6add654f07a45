// Times each key, from its event to the animation frame that shows the next change of the guest's screen.
{
  let pressedAt = 0;
  window.echoes = [];
  addEventListener("keydown", (event) => { pressedAt = event.timeStamp; }, true);
  const drawImage = CanvasRenderingContext2D.prototype.drawImage;
  CanvasRenderingContext2D.prototype.drawImage = function (...args) {
    drawImage.apply(this, args);
    const since = pressedAt;
    pressedAt = 0;
    window.drawnAt = Date.now();
    if (since) requestAnimationFrame(() => { echoes.push(performance.now() - since); window.onEcho?.(); });
  };
  window.echo = (count) => new Promise((done) => (window.onEcho = () => echoes.length >= count && done(echoes[count - 1]))());
}
